import logo from "./logo.svg";

export const Brand = () => (
  <div className="brand">
    <img src={logo} alt="" width={26} height={26} />
    Conferee
  </div>
);
