package main

func benchDeck(*bench) {}
