package main

func benchFix(*bench) {}
