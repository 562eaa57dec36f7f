// What LaTeX and its usual packages offer to completion. Braces mark the
// arguments that the cursor steps through.

export const commands = `
  part{} chapter{} section{} subsection{} subsubsection{} paragraph{} appendix tableofcontents listoffigures
  listoftables title{} author{} date{} thanks{} maketitle documentclass{} usepackage{} usetikzlibrary{} input{}
  include{} includegraphics{} graphicspath{} newcommand{}{} renewcommand{}{} newenvironment{}{}{} newtheorem{}{}
  DeclareMathOperator{}{} setlength{}{} setcounter{}{} begin{} end{} item label{} ref{} eqref{} pageref{} autoref{}
  cref{} Cref{} cite{} citep{} citet{} citeauthor{} textcite{} parencite{} autocite{} nocite{} bibliography{}
  bibliographystyle{} addbibresource{} printbibliography footnote{} caption{} index{} url{} href{}{} emph{} textbf{}
  textit{} texttt{} textsc{} textsf{} textrm{} textsuperscript{} textsubscript{} underline{} textcolor{}{} enquote{}
  tiny scriptsize footnotesize small normalsize large Large LARGE huge centering raggedright noindent newline newpage
  clearpage smallskip medskip bigskip hspace{} vspace{} hfill vfill quad qquad linewidth textwidth columnwidth today
  hline cline{} toprule midrule bottomrule cmidrule{} multicolumn{}{}{} multirow{}{}{} num{} qty{}{} unit{} SI{}{}
  frametitle{} pause alert{} only{} draw fill node path coordinate foreach addplot frac{}{} dfrac{}{} binom{}{}
  sqrt{} text{} operatorname{} mathbb{} mathbf{} mathcal{} mathfrak{} mathit{} mathrm{} mathsf{} boldsymbol{} hat{}
  bar{} tilde{} vec{} dot{} overline{} widehat{} overbrace{} underbrace{} left right langle rangle lfloor rfloor lceil
  rceil sum prod int oint lim sup inf max min log ln exp sin cos tan det partial nabla infty cdot cdots ldots dots
  times otimes oplus circ pm leq geq neq approx equiv sim simeq cong propto in notin subset subseteq supset cup cap
  bigcup bigcap setminus emptyset forall exists neg land lor implies iff to mapsto rightarrow leftarrow Rightarrow
  Leftrightarrow mid nonumber tag{} alpha beta gamma delta epsilon varepsilon zeta eta theta iota kappa lambda mu nu xi
  pi rho sigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega ell
`;

export const environments = `
  document abstract itemize enumerate description figure figure* table table* tabular tabularx subfigure minipage
  center quote quotation verbatim lstlisting equation equation* align align* aligned gather multline split cases
  matrix pmatrix bmatrix array proof tikzpicture tikzcd axis scope frame block columns column algorithm
`;
