"""Addresses that `tare fix` follows into the standard library and into third-party code."""
import pytest

from fixing import TABLE, fix, program, reason, remedies

# Each case has a namespace with its own `Row` and `table`. In the body of `probe`, `a` is the table
# of another unit and `b` is that of this unit. A case is the declarations before `probe`, and the
# body, which returns 1 only if `a == b`.
POINTERS = "std::vector<const Row *> v; v.push_back(a); v.push_back(b);"
COMPARATOR = ("int order(const void *x, const void *y) { const Row *l = *(const Row *const *)x,"
              "*r = *(const Row *const *)y; return (l > r) - (l < r); }")
IDENTITY = "struct Same { bool operator()(const Row *x, const Row *y) const { return x == y; } };"
BUFFERS = "char x[40], y[40];"
ADDRESS_DEPENDENT = {
    "unique": ("", POINTERS + "v.erase(std::unique(v.begin(), v.end()), v.end());"
               "return v.size() == 1;"),
    "find": ("", "const Row *v[] = {a}; return std::find(v, v + 1, b) == v;"),
    "count": ("", POINTERS + "return std::count(v.begin(), v.end(), v[0]) == 2;"),
    "is_sorted": ("", POINTERS + "return std::is_sorted(v.begin(), v.end()) && "
                                 "std::is_sorted(v.rbegin(), v.rend());"),
    "ranges_count": ("", POINTERS + "return std::ranges::count(v, v[0]) == 2;"),
    "projection": ("struct Box { const Row *row; };",
                   "Box v[] = {{a}, {b}};"
                   "return std::ranges::adjacent_find(v, {}, &Box::row) == v;"),
    "list_unique": ("", "std::list<const Row *> v{a, b}; v.unique(); return v.size() == 1;"),
    "vector_equality": ("", "return std::vector<const Row *>{a} == std::vector<const Row *>{b};"),
    "array_equality": ("", "return std::array{a} == std::array{b};"),
    "set_insert": ("", "std::set<const Row *> s; s.insert(a); return s.count(b);"),
    "map_key": ("", "std::map<const void *, int> m; m[a] = 1; return m[b];"),
    "unordered_set": ("", "std::unordered_set<const Row *> s{a, b}; return s.size() == 1;"),
    "less": ("", "std::less<const Row *> less; return !less(a, b) && !less(b, a);"),
    "equal_to": ("", "return std::equal_to<>()(a, table);"),
    "hash": ("", "std::hash<const Row *> hash; return hash(a) == hash(b);"),
    "pair_equality": ("", "return std::make_pair(theirs(), 1) == std::make_pair(&table[0], 1);"),
    "pair_members": ("", "auto p = std::make_pair(theirs(), &table[0]);"
                         "return p.first == p.second;"),
    "tuple_equality": ("", "return std::make_tuple(a) == std::make_tuple(b);"),
    "optional": ("", "return std::optional(a) == std::optional(b);"),
    "shared_pointer": ("", "auto keep = [](const Row *) {}; return std::shared_ptr<const Row>("
                           "a, keep) == std::shared_ptr<const Row>(b, keep);"),
    "atomic": ("", "std::atomic<const Row *> x(a); return x.compare_exchange_strong(b, nullptr);"),
    "swapped": ("", "const Row *x = nullptr, *y = nullptr; std::swap(a, x); std::swap(b, y);"
                    "return x == y;"),
    "stream": ("", "std::ostringstream x, y; x << a; y << b; return x.str() == y.str();"),
    "stream_iterator": ("", "std::ostringstream x, y; *std::ostream_iterator<const Row *>(x) = a;"
                            "*std::ostream_iterator<const Row *>(y) = b;"
                            "return x.str() == y.str();"),
    "padded_format": ("", BUFFERS + 'snprintf(x, 40, "%20p", (const void *)a);'
                      'snprintf(y, 40, "%20p", (const void *)b); return !strcmp(x, y);'),
    "variable_format": ('const char *format = "%p";',
                        BUFFERS + "snprintf(x, 40, format, (const char *)a);"
                        "snprintf(y, 40, format, (const char *)b); return !strcmp(x, y);"),
    "memcmp_pointers": ("", "return !memcmp(&a, &b, sizeof a);"),
    "memcmp_fields": ("struct Box { const Row *row; };",
                      "Box x{a}, y{b}; return !memcmp(&x, &y, sizeof x);"),
    "memcpy_to_integer": ("", "long x, y; memcpy(&x, &a, sizeof a); memcpy(&y, &b, sizeof b);"
                              "return x == y;"),
    "bit_cast": ("", "return std::bit_cast<long>(a) == std::bit_cast<long>(b);"),
    "byte_loop": ("int same(const void *x, const void *y) { return std::equal("
                  "(const char *)x, (const char *)x + sizeof x, (const char *)y); }",
                  "return same(&a, &b);"),
    "union_member": ("union Word { const Row *row; long number; };",
                     "Word x{a}, y{b}; return x.number == y.number;"),
    "binary_search": (COMPARATOR, "return bsearch(&a, &b, 1, sizeof b, order) != nullptr;"),
    "tree_search": ("int order(const void *x, const void *y) { return (x > y) - (x < y); }"
                    "int (*comparator)(const void *, const void *) = order;",
                    "void *root = nullptr; tsearch(a, &root, comparator);"
                    "return tfind(b, &root, comparator) != nullptr;"),
    "element_operator": ("bool operator==(const Row &x, const Row &y) { return &x == &y; }",
                         "return std::count(b, b + 1, *a);"),
    "stored_comparator": ("struct Less { bool operator()(const Row *x, const Row *y) const {"
                          "return x < y; } };",
                          "std::set<const Row *, Less> s; s.insert(a); return s.count(b);"),
    "function_object": (IDENTITY, "std::function<bool(const Row *, const Row *)> same = Same();"
                                  "return same(a, b);"),
    "bound_argument": (IDENTITY, "return std::bind(Same(), a, std::placeholders::_1)(b);"),
    "vendor_function": ("", "return vendor_same(a, b);"),
    "vendor_inline": ("", "return vendor_inline_same(a, b);"),
    "vendor_template": ("", "return vendor_template_same(a, b);"),
    "vendor_field": ("", "VendorPair pair{a, b}; return vendor_pair_same(&pair);"),
    "vendor_pointer": ("int (*same)(const char *, const char *) = vendor_text_same;",
                       "return same((const char *)a, (const char *)b);"),
}
ADDRESS_INDEPENDENT = {
    "string_from_entry": ("", "return std::string(a->name).size() + (std::string() + b->name)[0];"),
    "string_view": ("", 'return std::string_view(b->name).find("w") + (a->name == std::string());'),
    "begin_end": ("", "return std::accumulate(std::begin(b->cells), std::end(b->cells), 0);"),
    "find_value": ("", "return std::find(std::begin(table[0].cells), std::end(table[0].cells), 9)"
                       "- table[0].cells;"),
    "lower_bound": ("", "return *std::lower_bound(b->cells, b->cells + 9, 20);"),
    "ranges_find": ("", "return *std::ranges::find(table[0].cells, 9);"),
    "ranges_distance": ("", "return std::ranges::distance(b->cells + 1,"
                            "std::ranges::find(b->cells, 9));"),
    "copy": ("", "int x[64]; std::copy(b->cells, b->cells + 64, x); return x[3];"),
    "copy_and_sort": ("", "std::vector<int> v(b->cells, b->cells + 64);"
                          "std::sort(v.begin(), v.end()); return v[9];"),
    "push_value": ("", "std::vector<Row> v; v.push_back(*a); v.push_back(*b);"
                       "return v[1].cells[2];"),
    "push_pointer": ("", POINTERS + "int sum = 0; for (const Row *row : v) sum += row->cells[2];"
                                    "return sum;"),
    "sort_by_contents": ("", POINTERS + "std::sort(v.begin(), v.end(), [](const Row *x,"
                         "const Row *y) { return x->cells[0] < y->cells[0]; });"
                         "return v[0]->cells[1];"),
    "mapped_pointer": ("", "std::map<int, const Row *> m{{1, a}, {2, b}};"
                           "return m.at(2)->cells[4];"),
    "value_as_key": ("", "std::unordered_set<std::string> s{a->name, b->name};"
                         "return s.count(b->name) + std::max(a->cells[1], b->cells[2]);"),
    "print_text": ("", BUFFERS + 'snprintf(x, 40, "%s 100%%p", b->name); strcpy(y, a->name);'
                   "std::ostringstream out; out << b->name << b->cells[1];"
                   "return out.str().size() + strlen(x) + strlen(y);"),
    "search_values": ("int order(const void *x, const void *y) {"
                      "return *(const int *)x - *(const int *)y; }",
                      "int key = 9; return bsearch(&key, b->cells, 9, sizeof key, order) != 0;"),
    "vendor_reader": ("", "return vendor_first(b->cells);"),
}
STANDARD_HEADERS = ("algorithm array atomic bit cstdio cstdlib cstring functional iterator list "
                    "map memory numeric optional search.h set sstream unordered_set vector")
VENDOR = {
    "vendor/vendor.h": """
        struct VendorPair { const void *left, *right; };
        int vendor_same(const void *, const void *), vendor_pair_same(const VendorPair *);
        int vendor_text_same(const char *, const char *);
        inline int vendor_inline_same(const void *x, const void *y) { return x == y; }
        template <class T> int vendor_template_same(T *x, T *y) { return x == y; }
        template <class T> T vendor_first(const T *values) { return *values; }
    """,
    "vendor/vendor.cpp": """
        #include "vendor.h"
        int vendor_same(const void *x, const void *y) { return x == y; }
        int vendor_text_same(const char *x, const char *y) { return x == y; }
        int vendor_pair_same(const VendorPair *pair) { return pair->left == pair->right; }
    """,
}
SCRIPT = program("g++", "-std=c++20 -O0 -isystem vendor", "main.cpp", "other.cpp",
                 link="./libvendor.so")


def create_project(new_project, cases, storage):
    """A project with one table for each of `cases`, defined with the specifiers `storage`."""
    def format_cases(template):
        return "".join(
            f"namespace case_{name} {{ "
            + template.format(storage=storage, values=TABLE, declarations=declarations, body=body)
            + " }\n" for name, (declarations, body) in cases.items())

    project = new_project(VENDOR | {
        "k.h": format_cases("struct Row {{ int cells[64]; char name[8]; }}; const Row *theirs();"
                            '{storage} Row table[1] = {{{{{values}, "row"}}}};'),
        "other.cpp": '#include "k.h"\n' + format_cases("const Row *theirs() {{ return table; }}"),
        "main.cpp": '#include "k.h"\n#include <vendor.h>\n'
        + "".join(f"#include <{name}>\n" for name in STANDARD_HEADERS.split())
        + format_cases("{declarations}\nint probe() {{ [[maybe_unused]] const Row *a = theirs(),"
                       "*b = table; {body} }}")
        + "int main() {" + "".join(f'printf("%d\\n", case_{name}::probe());' for name in cases)
        + "}\n"})
    project.run("g++ -shared -fPIC vendor/vendor.cpp -o libvendor.so")
    return project


def test_library_code_that_depends_on_an_address_prevents_the_fix(new_project):
    merged = create_project(new_project, ADDRESS_DEPENDENT, "inline const")
    merged.run("sh -ec", SCRIPT)
    project = create_project(new_project, ADDRESS_DEPENDENT, "const")
    report = fix(project, SCRIPT)
    for each, expected in (project, "0"), (merged, "1"):
        assert (dict(zip(ADDRESS_DEPENDENT, each.run("./app").split()))
                == dict.fromkeys(ADDRESS_DEPENDENT, expected))
    for name in ADDRESS_DEPENDENT:
        assert "its address is" in reason(report, f"case_{name}::table")
    assert "compared by `std::unique` at main.cpp" in reason(report, "case_unique::table")
    assert "`vendor_same`, which has no body" in reason(report, "case_vendor_function::table")


def test_library_code_that_only_reads_values_allows_the_fix(new_project):
    report = fix(create_project(new_project, ADDRESS_INDEPENDENT, "const"), SCRIPT)
    assert report["skipped"] == {}
    assert remedies(report) == {f"case_{name}::table": "inline" for name in ADDRESS_INDEPENDENT}


def test_lookups_in_constant_containers_allow_the_fix(project):
    project.write({
        "k.h": """
            #include <map>
            #include <string>
            #include <unordered_map>
            #include <vector>
            const std::map<std::string, const char *> colors{{"sky", "blue"}};
            const std::unordered_map<std::string, int> sizes{{"sky", 3}};
            const std::vector<std::string> words{"sea", "sky"};
        """,
        "k.cpp": '#include "k.h"\n',
        "main.cpp": """
            #include "k.h"
            #include <algorithm>
            #include <iostream>
            int main() {
              std::vector<std::string> copy;
              copy = words;
              for (const std::string &word : words)
                if (colors.find(word) != colors.end()) std::cout << colors.at(word);
              std::cout << sizes.count(copy[1]) << sizes.at(words.back())
                        << (std::find(words.begin(), words.end(), "sky") - words.begin());
            }
        """})
    report = fix(project, program("g++", "-std=c++17", "main.cpp", "k.cpp"))
    assert report["skipped"] == {} and set(report["fixed"]) == {"colors", "sizes", "words"}


# The declarations of `api.h`, the definition of `get_N` in unit N, and the client's use of it.
EXPORTS = {
    "result": ("Pointer get_N();", "Pointer get_N() { return table; }", "get_N()"),
    "output": ("void get_N(Pointer *);", "void get_N(Pointer *out) { *out = table; }",
               "(get_N(&slot), +slot)"),
    "variable": ("extern Pointer get_N;", "Pointer get_N = table;", "get_N"),
    "field": ("struct Box_N { Pointer row; }; Box_N get_N();",
              "Box_N get_N() { return {table}; }", "get_N().row"),
    "callback": ("void get_N(void (*)(Pointer));",
                 "void get_N(void (*receive)(Pointer)) { receive(table); }",
                 "(get_N([](Pointer row) { slot = row; }), +slot)"),
}


def write_library(project, storage, exports):
    def format_exports(index, units):
        return "".join(f"namespace {name} {{ " + " ".join(parts[index].replace("_N", f"_{unit}")
                                                          for unit in units) + " }\n"
                       for name, parts in exports.items())

    project.write({
        "api.h": "".join(f"namespace {name} {{ struct Row; using Pointer = const Row *; }}\n"
                         for name in exports) + format_exports(0, "12"),
        "k.h": "".join(f"namespace {name} {{ struct Row {{ int cells[64]; }};"
                       f"{storage} Row table[] = {{{{{TABLE}}}}}; }}\n" for name in exports),
        "client.cpp": '#include "api.h"\n#include <stdio.h>\n' + "".join(
            f"namespace {name} {{ Pointer slot; int probe() {{"
            f"Pointer first = {use.replace('_N', '_1')};"
            f"return first == {use.replace('_N', '_2')}; }} }}\n"
            for name, (_, _, use) in exports.items())
        + "int main() {" + "".join(f'printf("%d", {name}::probe());' for name in exports) + "}\n",
    } | {f"unit{unit}.cpp": '#include "api.h"\n#include "k.h"\n' + format_exports(1, unit)
         for unit in "12"})


@pytest.mark.parametrize("target, link", [("libk.so", "g++ -shared -o"), ("libk.a", "ar rcs")])
def test_an_address_that_a_library_exports_prevents_the_fix(project, target, link):
    script = f"g++ -std=c++17 -O2 -fPIC -c unit1.cpp unit2.cpp\n{link} {target} unit1.o unit2.o"
    client = f"g++ client.cpp ./{target} -o app && ./app"
    write_library(project, "inline const", EXPORTS)
    assert project.run("sh -ec", f"{script}\n{client}") == "1" * len(EXPORTS)
    write_library(project, "const", EXPORTS)
    report = fix(project, script, target=target, programs=())
    assert project.run("sh -ec", client) == "0" * len(EXPORTS)
    for name in EXPORTS:
        assert "escapes to code outside the library" in reason(report, f"{name}::table")
    report = fix(project, script, "--private", "*.h", target=target, programs=())
    assert set(report["fixed"]) == {f"{name}::table" for name in EXPORTS}


def test_a_hidden_function_of_a_shared_library_exports_no_address(project):
    write_library(project, "const", {"result": EXPORTS["result"]})
    script = "g++ -std=c++17 -fPIC -fvisibility=hidden -shared unit1.cpp unit2.cpp -o libk.so"
    assert set(fix(project, script, target="libk.so", programs=())["fixed"]) == {"result::table"}
