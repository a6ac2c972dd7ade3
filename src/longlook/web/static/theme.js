// The system's light or dark, unless the user chose the other.

const root = document.documentElement;
root.style.colorScheme = localStorage.getItem("longlook-theme") ?? "";

export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.style.colorScheme = root.style.colorScheme ? "" : system === "dark" ? "light" : "dark";
  localStorage.setItem("longlook-theme", root.style.colorScheme);
}
