// Each chart alone on a page of its own size.
#set page(width: auto, height: auto, margin: 0pt)
#json(bytes(sys.inputs.data)).map(drawing => chart(drawing, drawing.width * 0.75pt)).join(pagebreak())
