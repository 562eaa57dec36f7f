\NeedsTeXFormat{LaTeX2e}
\ProvidesClass{shortnote}[2025/01/15 v1.0 A note on A5 paper]
\DeclareOption{draft}{\ClassError{shortnote}{The option draft is not supported}{}}
\ProcessOptions\relax
\LoadClass{article}
\RequirePackage[a5paper,margin=18mm]{geometry}
\RequirePackage{tikz}
\definecolor{accent}{RGB}{20,80,140}
\renewcommand\section{\@startsection{section}{1}{0pt}{-2ex}{1ex}{\large\bfseries\color{accent}}}
