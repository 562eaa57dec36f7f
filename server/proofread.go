package server

func proofreadFeature(*catalog) {}
