package server

func deckFeature(*catalog) {}
