package main

func Example() {
	main()
	// Output: completed "Hello, world"
}
