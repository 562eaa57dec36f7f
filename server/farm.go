package server

func farmFeature(*catalog) {}
