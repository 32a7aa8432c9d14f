package text

import "fmt"

// keptBytes is how much of each end is kept.
const keptBytes = 1 << 20

// Ends keeps the two ends of a stream of any length.
type Ends struct {
	head, tail []byte
	total      int
}

func (e *Ends) Write(data []byte) (int, error) {
	e.total += len(data)
	room := min(keptBytes-len(e.head), len(data))
	e.head = append(e.head, data[:room]...)
	e.tail = append(e.tail, data[room:]...)
	e.tail = e.tail[max(len(e.tail)-keptBytes, 0):]
	return len(data), nil
}

// Dropped counts the bytes between them.
func (e *Ends) Dropped() int { return e.total - len(e.head) - len(e.tail) }

func (e *Ends) String() string {
	if e.Dropped() > 0 {
		return fmt.Sprintf("%s\n[%d bytes were not kept]\n%s", e.head, e.Dropped(), e.tail)
	}
	return string(e.head) + string(e.tail)
}
