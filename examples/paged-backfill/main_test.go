package main

func Example() {
	main()
	// Output:
	// reading rows 0 to 39
	// reading rows 40 to 79
	// failed after 79 writes: node "copy" failed: item 17 failed: the row is locked
	// reading rows 80 to 94
	// completed after a retry, with 95 writes in all: {"pages":3,"rows":95}
}
