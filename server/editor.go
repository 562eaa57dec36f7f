package server

func editorFeature(*catalog) {}
