// Puts objects and their remedies into the words of a report.
#pragma once

#include "report/report.h"
#include "source/fix/fix.h"
#include "source/fix/plan.h"

namespace tare::fix {

Entry entry_for(const Object &object, Cost cost);
void describe_choice(const Choice &choice, Entry &entry);
/// The costliest first.
void rank(std::vector<Entry> &entries);

void write_entries(Json &out, std::string_view key, const std::vector<Entry> &entries);
void write_entries(Csv &out, std::initializer_list<const std::vector<Entry> *> lists);

} // namespace tare::fix
