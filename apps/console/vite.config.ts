import react from "@vitejs/plugin-react";
import { defineConfig } from "vite";

export default defineConfig({
  plugins: [react()],
  // Relative, so that the console works under any path prefix.
  base: "./",
  build: {
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    // Minifying drops the libraries' notices, which their licences require in every copy.
    license: { fileName: "THIRD-PARTY-LICENSES.txt" },
  },
});
