{{ section("ethics") }}
{{ section("availability") }}
