- id: alt-text
  name: seesay alt text
  description: Find missing, placeholder and vague alt text in HTML, Markdown and MDX.
  entry: seesay audit --layout pages --out .audit --fail-on empty,placeholder,vague
  args: ["."]
  language: python
  files: (?i)\.(x?html?|mdx?|markdown)$
  pass_filenames: false
