// React for decks whose project has none of its own. A deck's bundle imports it
// from here, so that only the deck is bundled after an edit.
import React from "react";
import runtime from "react/jsx-runtime";
import ReactDOM from "react-dom";
import client from "react-dom/client";

window.galleyModules = {
  react: React,
  "react/jsx-runtime": runtime,
  "react-dom": ReactDOM,
  "react-dom/client": client,
};
