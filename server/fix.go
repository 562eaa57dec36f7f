package server

func fixFeature(*catalog) {}
