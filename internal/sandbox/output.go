package sandbox

// maxOutput is what an Output holds at most.
const maxOutput = 256 << 20

// Output collects what a command prints, and drops whatever comes after 256 MB.
type Output struct{ kept []byte }

func (o *Output) Write(data []byte) (int, error) {
	o.kept = append(o.kept, data[:min(len(data), maxOutput-len(o.kept))]...)
	return len(data), nil
}

// Bytes is what was kept.
func (o *Output) Bytes() []byte { return o.kept }

func (o *Output) String() string { return string(o.kept) }
