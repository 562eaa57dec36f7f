package main

func benchAnnotations(*bench) {}
