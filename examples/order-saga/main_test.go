package main

func Example() {
	main()
	// Output:
	// order A-1
	//   reserve-stock {"order":"A-1"}
	//   charge-card {"amount":120,"order":"A-1"}
	//   ship {"address":"Dock 4","order":"A-1"}
	//   completed: {"tracking":"T-1"}
	// order A-2
	//   reserve-stock {"order":"A-2"}
	//   charge-card {"amount":120,"order":"A-2"}
	//   ship {"address":"nowhere","order":"A-2"}
	//   refund {"payment":"P-1"}
	//   release-stock {"reservation":"R-1"}
	//   failed: node "ship" failed: no carrier goes there
}
