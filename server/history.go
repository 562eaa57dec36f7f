package server

func historyFeature(*catalog) {}
