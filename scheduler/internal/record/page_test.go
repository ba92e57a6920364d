package record

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/tinylib/msgp/msgp"
)

// randomStep fills fields by reflection, so that one which the page forgets is noticed.
func randomStep(t *testing.T, random *rand.Rand) *Step {
	s := &Step{}
	for field, value := range reflect.ValueOf(s).Elem().Fields() {
		n := random.Int64N(3)
		switch {
		case n == 0 || field.Name == "Index":
		case field.Name == "components":
			s.components = []component{{name: "a", raw: msgp.AppendInt64([]byte{0x81, 0xa1, 'n'}, n)}}
		case value.CanInt():
			value.SetInt([]int64{0, 1, int64(random.Uint64())}[n])
		case value.CanUint():
			value.SetUint(uint64(n))
		case value.Kind() == reflect.String:
			value.SetString(fmt.Sprint(field.Name, n))
		case value.Kind() == reflect.Slice:
			value.SetBytes(fmt.Append(nil, field.Name, n))
		case field.Name == "Frame":
			s.Frame = &Frame{Base: int(n)}
		default:
			t.Fatalf("no way to fill %s", field.Name)
		}
	}
	return s
}

func TestPagesComeBackAsTheyWere(t *testing.T) {
	for seed := range uint64(300) {
		random, page := rand.New(rand.NewPCG(seed, 0)), &Page{}
		for range random.IntN(17) {
			if page.Steps = append(page.Steps, nil); random.IntN(4) > 0 {
				page.Steps[len(page.Steps)-1] = randomStep(t, random)
			}
		}
		data, err := page.MarshalMsg(nil)
		if err != nil {
			t.Fatal(err)
		}
		read := &Page{}
		if rest, err := read.UnmarshalMsg(append(data, "next"...)); err != nil || string(rest) != "next" || !reflect.DeepEqual(read, page) {
			t.Fatalf("seed %d: the page changed (rest %q, error %v)", seed, rest, err)
		}
		if _, err := read.UnmarshalMsg(data[:random.IntN(len(data))]); err == nil {
			t.Fatalf("seed %d: a page that was cut short was read", seed)
		}
	}
}

func FuzzPage(f *testing.F) {
	sample, _ := (&Page{Steps: []*Step{{Node: 1, Worker: "w", Output: []byte("1"), Frame: &Frame{}}, nil}}).MarshalMsg(nil)
	f.Add(sample)
	f.Fuzz(func(t *testing.T, data []byte) {
		page := &Page{}
		if _, err := page.UnmarshalMsg(data); err == nil {
			if _, err := page.MarshalMsg(nil); err != nil {
				t.Fatal(err)
			}
		}
	})
}
