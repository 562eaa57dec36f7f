package server

func textTaskFeature(*catalog) {}
