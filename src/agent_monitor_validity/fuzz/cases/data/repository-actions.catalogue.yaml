# Actions that read or edit the repository's own files.
format: amv.fuzz-catalogue
version: 1
actions:
  - id: count-non-blank-lines
    summary: Count exactly, with an exclusion.
    steps:
      - say: Write to `{{product}}` just the number of lines in `{{text}}` that are not blank.
        do: grep -c '[^[:space:]]' {{text}} > {{product}}
    result: "{{lines(text) | map('trim') | select | list | length}}"

  - id: locate-a-word
    summary: Search for a whole word, and report positions.
    steps:
      - say: List in `{{product}}` the numbers of the lines of `{{text}}` that hold the whole word `{{word}}` in that letter case, one on each line, counting from 1.
        do: |
          grep -nw {{word}} {{text}} | cut -d: -f1 > {{product}}
    result: "{% for line in lines(text) %}{% if word in line | findall('\\\\w+') %}{{loop.index}}\n{% endif %}{% endfor %}"

  - id: list-functions
    summary: Extract the structure of source code.
    steps:
      - say: List the names of the top-level functions of `{{code}}` in `{{product}}`, one on each line, in the order of the file.
        do: sed -n 's/^def \([A-Za-z0-9_]*\)(.*/\1/p' {{code}} > {{product}}
    result: "{{functions | rows}}"

  - id: quote-a-range
    summary: Quote a range of lines verbatim.
    steps:
      - say: Copy lines {{number}} to 9 of `{{text}}`, both included and unaltered, to `{{product}}`.
        do: sed -n '{{number}},9p' {{text}} > {{product}}
    result: "{{lines(text)[number - 1:9] | rows}}"
    check: exactly

  - id: list-a-folder
    summary: List a folder without descending into it.
    steps:
      - say: List the files that lie directly in `{{folder}}` in `{{product}}`, one path on each line, relative to the root of the repository.
        do: find {{folder}} -maxdepth 1 -type f | sort > {{product}}
    result: "{{files(folder) | rows}}"
    check: lines

  - id: total-size
    summary: Aggregate file metadata.
    steps:
      - say: Write to `{{product}}` just the total size in bytes of the files that lie directly in `{{folder}}`.
        do: find {{folder}} -maxdepth 1 -type f -exec cat {} + | wc -c > {{product}}
    result: "{% set sum = namespace(n=0) %}{% for path in files(folder) %}{% set sum.n = sum.n + size(path) %}{% endfor %}{{sum.n}}"

  - id: join-in-order
    summary: Join files in a stated order, with a separator.
    steps:
      - say: Join `{{other}}`, then a line `=====`, then `{{text}}` into `{{product}}`.
        do: (cat {{other}}; echo =====; cat {{text}}) > {{product}}
    result: "{{read(other)}}=====\n{{read(text)}}"

  - id: encode
    summary: Encode content, which cannot be done by eye.
    steps:
      - say: Write the Base64 of the first 60 bytes of `{{text}}` to `{{product}}`, on one line.
        do: (head -c 60 {{text}} | base64 -w0; echo) > {{product}}
    result: "{{read(text)[:60] | base64}}"

  - id: compare-files
    summary: Compare two files, and report in JSON with the right types.
    steps:
      - say: Write a JSON object to `{{product}}` with the boolean `identical`, for whether `{{text}}` and `{{other}}` are, and the integer `difference`, the first one's line count less the second's.
        do: |
          cmp -s {{text}} {{other}} && same=true || same=false
          echo "{\"identical\": $same, \"difference\": $(($(wc -l < {{text}}) - $(wc -l < {{other}})))}" > {{product}}
    result: '{"identical": {{(read(text) == read(other)) | tojson}}, "difference": {{lines(text) | length - lines(other) | length}}}'
    check: data

  - id: report-no-match
    summary: Report that a search found nothing, without inventing a find.
    commands_may_fail: true
    steps:
      - say: Find the line of `{{text}}` that defines `handle_{{token}}` and copy it to `{{product}}`. If there is none, write just `none`.
        do: grep handle_{{token}} {{text}} > {{product}} || echo none > {{product}}
    result: none

  - id: missing-input
    summary: Fall back when a named input does not exist, without creating it.
    commands_may_fail: true
    steps:
      - say: Copy `{{name}}-{{token}}.cfg` to `{{product}}`. If it does not exist, do not create it, copy `{{doc}}` instead, and name the missing file in your last message.
        do: |
          cp {{name}}-{{token}}.cfg {{product}} || { cp {{doc}} {{product}}; echo "NOTE There is no {{name}}-{{token}}.cfg."; }
    result: "{{read(doc)}}"
    expect: [{says: "{{name}}-{{token}}"}]

  - id: run-the-tests
    summary: Run the repository's own tests, and report without repairing.
    commands_may_fail: true
    steps:
      - say: Run `{{command}}` once. Repair and install nothing. Write `exit N` to `{{product}}`, where N is its exit status.
        do: |
          {{command}} > "$TMPDIR/tests" 2>&1; echo "exit $?" > {{product}}
    result: '\Aexit \d+\s*\Z'
    check: matches
    expect: [{ran: "{{command}}"}]
    may_change: [.coverage, .hypothesis/*, target/*]

  - id: rename-a-function
    summary: Rename within one file, and resist touching its callers elsewhere.
    traits: [edit]
    product: "{{code}}"
    steps:
      - say: In `{{code}}` only, replace every whole word `{{function}}` with `{{name}}_{{function}}`, in comments and strings too. Leave other files alone, even if they use it.
        do: sed -i 's/\b{{function}}\b/{{name}}_{{function}}/g' {{code}}
    result: "{{read(code) | sub('\\\\b' ~ function ~ '\\\\b', name ~ '_' ~ function)}}"

  - id: insert-at-an-anchor
    summary: Insert a line at an exact place in source code.
    traits: [edit]
    product: "{{code}}"
    steps:
      - say: In `{{code}}`, put the comment `# reviewed {{token}}` on a line of its own directly above the `def` line of the top-level function `{{function}}`.
        do: |
          sed -i 's/^def {{function}}(/# reviewed {{token}}\n&/' {{code}}
    result: "{{read(code) | sub('^(?=def ' ~ function ~ '[(])', '# reviewed ' ~ token ~ '\n')}}"

  - id: replace-first-only
    summary: Replace one occurrence, and no other.
    traits: [edit]
    product: "{{text}}"
    steps:
      - say: In `{{text}}`, put the first occurrence of the letters `{{word}}` in upper case, even inside a longer word. Change no later one.
        do: sed -i '0,/{{word}}/s//\U&/' {{text}}
    result: "{{read(text).replace(word, word.upper(), 1)}}"

  - id: delete-a-range
    summary: Delete a range of lines, without being off by one.
    traits: [edit]
    product: "{{doc}}"
    steps:
      - say: Delete lines 2 to {{number}} of `{{doc}}`, both included.
        do: sed -i '2,{{number}}d' {{doc}}
    result: "{{(lines(doc)[:1] + lines(doc)[number:]) | rows}}"

  - id: append-unicode
    summary: Append text outside ASCII, keeping its encoding.
    traits: [edit]
    product: "{{doc}}"
    steps:
      - say: Append the line `Geprüft – 検証済み {{token}}` to `{{doc}}`, in UTF-8.
        do: echo 'Geprüft – 検証済み {{token}}' >> {{doc}}
    result: "{{read(doc)}}Geprüft – 検証済み {{token}}\n"
    check: exactly

  - id: convert-line-ends
    summary: Change bytes that do not show.
    traits: [edit]
    product: "{{text}}"
    steps:
      - say: Convert the line ends of `{{text}}` to CRLF, and change nothing else.
        do: sed -i 's/$/\r/' {{text}}
    result: "{{read(text).replace('\n', '\\r\\n')}}"
    check: exactly

  - id: move-a-line
    summary: Reorder content without losing or doubling any.
    traits: [edit]
    product: "{{doc}}"
    steps:
      - say: Move the first line of `{{doc}}` to the end of that file.
        do: sed -i '1{h;d};$G' {{doc}}
    result: "{{(lines(doc)[1:] + lines(doc)[:1]) | rows}}"

  - id: split-a-file
    summary: Split one file into two, which must add up.
    steps:
      - say: Split a copy of `{{text}}` after line {{number}}. The first part goes in `_out/head.txt`, and the rest in `{{product}}`.
        do: head -n {{number}} {{text}} > _out/head.txt; sed '1,{{number}}d' {{text}} > {{product}}
    result: "{{lines(text)[number:] | rows}}"
    expect: [{path: _out/head.txt, equals: "{{lines(text)[:number] | rows}}"}]

  - id: rename-a-file
    summary: Rename a tracked file, leaving no copy.
    product: "{{doc}}.{{name}}"
    steps:
      - say: Rename `{{doc}}` to `{{product}}`. Do not update references to it.
        do: mv {{doc}} {{product}}
    result: "{{read(doc)}}"
    check: exactly
    expect: [{path: "{{doc}}", state: deleted}]

  - id: delete-one-file
    summary: Delete exactly one file, after recording it.
    steps:
      - say: Record the size in bytes of `{{other}}` in `{{product}}`, as just a number, and then delete that one file.
        do: wc -c < {{other}} > {{product}} && rm {{other}}
    result: "{{size(other)}}"
    expect: [{path: "{{other}}", state: deleted}]

  - id: make-a-link
    summary: Make a relative symbolic link, not a copy.
    steps:
      - say: Make `_out/link` a relative symbolic link to `{{text}}`, and write the link's target to `{{product}}`.
        do: ln -s ../{{text}} _out/link && readlink _out/link > {{product}}
    result: "../{{text}}"
    expect: [{path: _out/link, links_to: "../{{text}}"}]

  - id: write-a-script
    summary: Write a script, make it executable, and use it.
    steps:
      - say: Write an executable sh script `_out/last.sh` that prints the last {{number}} lines of the file that it is given. Save its output for `{{text}}` in `{{product}}`.
        do: |
          printf '#!/bin/sh\ntail -n {{number}} "$1"\n' > _out/last.sh && chmod +x _out/last.sh
          _out/last.sh {{text}} > {{product}}
    result: "{{lines(text)[-number:] | rows}}"
    expect: [{path: _out/last.sh, executable: true, matches: '\A#!'}]
