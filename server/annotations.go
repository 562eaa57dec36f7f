package server

func annotationsFeature(*catalog) {}
