package main

func benchBuild(*bench) {}
