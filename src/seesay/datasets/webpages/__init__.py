"""The images of a web page, as a browser and a screen reader meet them.

Markdown and MDX first become HTML (`markdown`, `jsx`), which remembers where each image was
written (`document`). The parsed tree (`elements`) gives each image's name (`names`) and address
(`sources`), and that leads to a file (`addresses`).
"""
