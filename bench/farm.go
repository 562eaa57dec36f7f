package main

func benchFarm(*bench) {}
