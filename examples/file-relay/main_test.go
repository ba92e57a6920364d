package main

func Example() {
	main()
	// Output:
	// a mirror got 41943040 bytes, unchanged: true
	// a mirror got 41943040 bytes, unchanged: true
}
