package main

import (
	"bufio"
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"time"
)

var (
	//go:embed figure_paper.tex
	figurePreamble string
	//go:embed figure_alone.tex
	figureAlone string
)

// figureCode draws a chain of labelled boxes, in rows of four.
func figureCode(boxes, turn int) string {
	var code strings.Builder
	code.WriteString("\\begin{tikzpicture}\n")
	for n := range boxes {
		fmt.Fprintf(&code, "\\node[draw, rounded corners, fill=blue!10] (n%d) at (%d, %d) {step %d};\n", n, 2*(n%4), -(n / 4), n+turn)
		if n > 0 {
			fmt.Fprintf(&code, "\\draw[->] (n%d) -- (n%d);\n", n-1, n)
		}
	}
	return code.String() + "\\end{tikzpicture}\n"
}

// figureProject makes a conference paper that loads TikZ and pgfplots.
func figureProject(b *bench) string {
	dir := b.project("")
	b.write(dir, "paper.tex", figurePreamble+"\\title{A Paper}\\author{An Author}\\maketitle\n\\section{One}\nText.\n\\end{document}\n")
	return dir
}

func benchFigure(b *bench) {
	dir, peerDir := figureProject(b), b.project("")
	b.write(peerDir, "alone.tex", figurePreamble+figureAlone)
	agent, web := b.mcp(dir), b.serve(dir)
	peer := func(boxes int) side {
		return side{"pdflatex + pdftoppm", func(turn int) { b.write(peerDir, "figure.tex", figureCode(boxes, turn)) }, func(int) {
			b.run(peerDir, "pdflatex", "-interaction=batchmode", "alone.tex")
			b.run(peerDir, "pdftoppm", "-png", "-r", "216", "-singlefile", "alone.pdf", "alone")
		}}
	}
	cli := func(boxes int) side {
		return side{"galley figure", func(turn int) { b.write(dir, "figure.tex", figureCode(boxes, turn)) }, func(int) {
			b.galley(dir, "figure", "figure.tex", "-o", "figure.png")
		}}
	}
	for _, boxes := range []int{3, 30} {
		var result struct{ Image struct{ Width, Height int } }
		times := b.compare(fmt.Sprintf("figure of %d boxes, changed", boxes), 9, peer(boxes), cli(boxes),
			side{"MCP", nil, func(turn int) {
				b.check(json.Unmarshal(agent.call("preview_latex_figure", map[string]string{"code": figureCode(boxes, turn)}), &result))
			}},
			side{"HTTP", nil, func(turn int) { web.post("figure", map[string]string{"code": figureCode(boxes, turn)}) }},
			parkedEngine(b, peerDir, boxes))
		megapixels := float64(result.Image.Width*result.Image.Height) / 1e6
		b.row("", fmt.Sprintf("MCP less the parked engine, at %.2f megapixels", megapixels), fmt.Sprintf("%.1f ms", float64(times[2]-times[4])/float64(time.Millisecond)), "")
	}

	first := cli(3)
	b.compare("first figure, with no resident process", 5, peer(3), side{first.name, func(turn int) {
		b.galley(dir, "stop")
		first.prepare(turn)
	}, first.run})
}

// parkedEngine times pdflatex from just before the figure to its exit, with no picture made.
func parkedEngine(b *bench, dir string, boxes int) side {
	var cmd *exec.Cmd
	var stdin io.WriteCloser
	var stdout *bufio.Reader
	return side{"parked pdflatex, no picture", func(turn int) {
		b.write(dir, "figure.tex", figureCode(boxes, turn))
		cmd = b.command(dir, "pdflatex", "-interaction=scrollmode", `\def\parked{}\input alone.tex`)
		pipe, err := cmd.StdoutPipe()
		b.check(err)
		stdin, err = cmd.StdinPipe()
		b.check(err)
		b.check(cmd.Start())
		stdout = bufio.NewReader(pipe)
		for line := ""; line != "parked\n"; b.check(err) {
			line, err = stdout.ReadString('\n')
		}
	}, func(int) {
		_, err := io.WriteString(stdin, "\n")
		b.check(err)
		_, err = io.Copy(io.Discard, stdout)
		b.check(err)
		b.check(cmd.Wait())
	}}
}
