package server

func checkFeature(*catalog) {}
