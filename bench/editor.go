package main

func benchEditor(*bench) {}
