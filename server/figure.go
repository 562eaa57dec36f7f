package server

func figureFeature(*catalog) {}
