package main

func benchProofread(*bench) {}
