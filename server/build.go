package server

func buildFeature(*catalog) {}
