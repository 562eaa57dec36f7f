package main

func benchFigure(*bench) {}
