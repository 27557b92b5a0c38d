package main

func Example() {
	main()
	// Output:
	// spark runs cpus:8;mem:16384 on a1
	// web runs cpus:4;mem:8192 on a2
	// web runs cpus:4;mem:8192 on a2
}
