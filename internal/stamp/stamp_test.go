package stamp

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

func TestAMemoSeesEveryWriteAndReadsASettledFileOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	var memo Memo[string]
	reads := 0
	get := func() string {
		text, _ := memo.Get(path, Of(path), func() (string, error) {
			reads++
			data, err := os.ReadFile(path)
			return string(data), err
		})
		return text
	}
	// These have one size and one inode, and many fall in one tick of the clock.
	for i := 100; i < 300; i++ {
		if err := os.WriteFile(path, []byte(strconv.Itoa(i)), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := get(); got != strconv.Itoa(i) {
			t.Fatalf("after writing %d, got %s", i, got)
		}
	}
	for was := Of(path); Of(path) != was; was = Of(path) {
		time.Sleep(clockTick)
	}
	reads = 0
	if get()+get() != "299299" || reads > 1 {
		t.Errorf("a settled file was read %d times", reads)
	}
}
