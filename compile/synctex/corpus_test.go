//go:build corpus

package synctex

import (
	"fmt"
	"maps"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// TestAgreesWithTheSynctexCommand samples lines of prose in each built paper
// under $GALLEY_BUILT, a copy of the corpus after latexmk -synctex=1.
func TestAgreesWithTheSynctexCommand(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("GALLEY_BUILT"), "*", "*.synctex.gz"))
	if len(paths) == 0 {
		t.Fatal("GALLEY_BUILT holds no built papers")
	}
	const samples = 25
	prose := regexp.MustCompile(`^\s*(\\item )?[A-Za-z]+ [a-z]+ [a-z]+ [a-z]+ `)
	viewed := regexp.MustCompile(`Page:(\d+)\nx:.*\ny:(.*)\n`)
	edited := regexp.MustCompile(`Input:(.*)\nLine:(\d+)`)
	for _, path := range paths {
		packed, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		data, _ := unpack(packed)
		f, _ := Parse(data)
		type spot struct {
			file  string
			line  int
			words string
		}
		var spots []spot
		for _, name := range slices.Compact(slices.Sorted(maps.Values(f.names))) {
			source, _ := os.ReadFile(name)
			for i, text := range strings.Split(string(source), "\n") {
				if strings.HasPrefix(name, filepath.Dir(path)) && strings.HasSuffix(name, ".tex") && prose.MatchString(text) {
					spots = append(spots, spot{name, i + 1, strings.TrimPrefix(strings.TrimSpace(prose.FindString(text)), `\item `)})
				}
			}
		}
		pdf := strings.TrimSuffix(path, "synctex.gz") + "pdf"
		var tried, forward, inverse int
		var slowest time.Duration
		for i := 0; i < len(spots); i += len(spots)/samples + 1 {
			s := spots[i]
			start := time.Now()
			f, _ := Parse(data)
			boxes := f.Forward(s.file, s.line)
			slowest = max(slowest, time.Since(start))
			if len(boxes) == 0 {
				t.Errorf("%s:%d has no place", s.file, s.line)
				continue
			}
			tried++
			b := boxes[0]
			out, _ := exec.Command("synctex", "view", "-i", fmt.Sprintf("%d:0:%s", s.line, s.file), "-o", pdf).Output()
			if slices.ContainsFunc(viewed.FindAllStringSubmatch(string(out), -1), func(m []string) bool {
				y, _ := strconv.ParseFloat(m[2], 64)
				return m[1] == strconv.Itoa(b.Page) && y > b.Y-15 && y < b.Y+b.H+15
			}) {
				forward++
			} else if text, _ := exec.Command("pdftotext", "-f", strconv.Itoa(b.Page), "-l", strconv.Itoa(boxes[len(boxes)-1].Page), pdf, "-").Output(); strings.Contains(string(text), s.words) {
				forward++ // within a frame the command often gives the frame before
				t.Logf("%s:%d is on page %d by its text, against the command", s.file, s.line, b.Page)
			} else {
				t.Logf("forward %s:%d: %v; synctex: %q", s.file, s.line, b, viewed.FindString(string(out)))
			}
			x, y := b.X+b.W/2, b.Y+b.H/2
			file, line, _ := f.Inverse(b.Page, x, y)
			out, _ = exec.Command("synctex", "edit", "-o", fmt.Sprintf("%d:%f:%f:%s", b.Page, x, y, pdf)).Output()
			m := append(edited.FindStringSubmatch(string(out)), "", "", "")
			if theirs, _ := strconv.Atoi(m[2]); filepath.Clean(m[1]) == file && math.Abs(float64(theirs-line)) <= 1 {
				inverse++
			} else {
				t.Logf("inverse of %s:%d: %s:%d; synctex: %s:%s", s.file, s.line, filepath.Base(file), line, filepath.Base(m[1]), m[2])
			}
		}
		t.Logf("%s: of %d, %d agree forward and %d back; slowest Parse and Forward %v", filepath.Base(pdf), tried, forward, inverse, slowest)
		if 10*min(forward, inverse) < 8*tried {
			t.Errorf("%s: too few agree", pdf)
		}
	}
}
