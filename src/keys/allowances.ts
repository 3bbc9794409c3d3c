export { checkBudget, type Reservation as Hold } from "./reservations.ts";
