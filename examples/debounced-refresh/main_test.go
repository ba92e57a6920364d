package main

func Example() {
	main()
	// Unordered output:
	// customer 7: email changed
	// customer 8: phone changed
	// customer 7: address changed
	// customer 7: email changed
	// customer 8: rebuilding [phone]
	// customer 8: indexing
	// customer 8: one run for 1 of the events
	// customer 7: rebuilding [email address]
	// customer 7: indexing
	// customer 7: one run for 3 of the events
}
