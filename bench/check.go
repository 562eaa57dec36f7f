package main

func benchCheck(*bench) {}
