// The look of the paper. This file is plain typst, and every section imports it.

#let broken(word) = word.text.matches(regex("[^_]{1,9}_?|_")).map(part => box(part.text)).join()

// A word that is wider than its column may break anywhere.
#let fitted(body) = layout(room => {
  show regex("[^\s-]{10,}"): word => context {
    if measure(word).width > room.width { broken(word) } else { word }
  }
  body
})

#let paper(title, stamp, body) = {
  set document(title: title, date: none)
  set page(
    paper: "us-letter",
    margin: (x: 1in, top: 1in, bottom: 0.9in),
    numbering: "1",
    header: align(center, text(8.5pt, weight: "bold", stamp)),
  )
  set text(font: "Libertinus Serif", size: 10pt, lang: "en")
  set par(justify: true, leading: 0.55em, spacing: 0.9em)
  set heading(numbering: "1.1")
  show heading: set text(11pt)
  show heading.where(level: 1): set text(12.5pt)
  show heading: set block(above: 1.3em, below: 0.7em)
  show raw: set text(8pt)
  show figure: set block(above: 1.2em, below: 1.2em)
  show figure.where(kind: table): set figure.caption(position: top)
  show figure.where(kind: table): set block(breakable: true)
  show figure.caption: it => block(width: 100%, sticky: it.position == top, breakable: false, {
    set text(9pt)
    set align(left)
    [*#it.supplement #context it.counter.display(it.numbering).* #it.body]
  })
  show regex("[^\s-]{70,}"): broken
  align(center, block(below: 1.2em, par(justify: false, text(16pt, weight: "bold", title))))
  body
}

#let abstract(body) = block(inset: (x: 0.4in, y: 0.6em), [*Abstract.* #body])

#let appendix(body) = {
  counter(heading).update(0)
  set heading(numbering: "A.1", supplement: [Appendix])
  body
}

#let pending(body) = block(width: 100%, inset: 7pt, stroke: (dash: "dashed", thickness: 0.6pt), {
  [*Pending.* #body]
})

#let references() = {
  set text(8.5pt)
  bibliography("/references.bib", title: [References])
}

// A figure stays where it is placed. One that floated could land within a table of several pages.
#let data-figure(path, caption) = figure(
  context image(path, height: calc.min(measure(image(path, width: 6.5in)).height, 7.8in)),
  caption: caption, kind: image,
)

#let table-body(widths, header, lines) = {
  set text(8pt, number-width: "tabular", hyphenate: false)
  set par(justify: false, leading: 0.45em)
  let cells((kind, ..texts)) = if kind == "heading" {
    table.header(level: 2, table.cell(colspan: header.len(), inset: (top: 5pt), strong(texts.first())))
  } else if kind == "note" {
    table.cell(colspan: header.len(), breakable: false, fitted(texts.first()))
  } else {
    texts.enumerate().map(((column, cell)) => {
      let styled = if kind == "baseline" { emph(cell) } else { cell }
      table.cell(breakable: false, if column < widths.len() { fitted(styled) } else { styled })
    })
  }
  block(breakable: lines.len() > 16 or lines.flatten().join().len() > 1500, table(
    columns: widths + (auto,) * (header.len() - widths.len()),
    align: (x, _) => if x < widths.len() { left } else { right },
    inset: (x: 4pt, y: 2.4pt),
    stroke: (_, y) => if y == 0 { (top: 0.7pt) } else if y == 1 { (top: 0.4pt) } else {
      (top: 0.25pt + luma(215))
    },
    table.header(..header.map(strong)),
    ..lines.map(cells).flatten(),
    table.hline(stroke: 0.7pt),
  ))
}

#let data-table(caption, widths, header, lines, floats) = {
  let body = table-body(widths, header, lines)
  let check = context assert(
    measure(body, width: 6.5in).height < 8.2in,
    message: "the table \"" + caption + "\" is too tall to float",
  )
  figure(if floats { check + body } else { body }, caption: caption, kind: table, placement: if floats { auto })
}
