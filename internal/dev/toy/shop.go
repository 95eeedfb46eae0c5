package toy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
)

// ShopToken is the secret that the shop hands to whoever logs in.
const ShopToken = "only-the-shop-knows-this"

// runShop is a service that keeps orders.
func runShop(address string) {
	fmt.Println("the shop is open")
	var mu sync.Mutex
	orders, last := []int{}, os.Getpid() // so that ids differ from run to run
	must(http.ListenAndServe(address, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		switch r.Method + " " + r.URL.Path {
		case "POST /login":
			_, _ = fmt.Fprintf(w, `{"token":%q}`, ShopToken)
		case "GET /orders":
			must(json.NewEncoder(w).Encode(orders))
		case "POST /orders":
			last++
			orders = append(orders, last)
			_, _ = fmt.Fprintf(w, `{"id":%d}`, last)
		default:
			orders = slices.DeleteFunc(orders, func(id int) bool { return r.URL.Path == fmt.Sprint("/orders/", id) })
			_, _ = fmt.Fprint(w, "{}")
		}
	})))
}
