/* Layouts and numbers that compiled programs have built in. Structures may grow at their end, and
 * enums may gain members; nothing here may change. */
#include <tenure.h>

#define AT(type, member, offset) _Static_assert(offsetof(type, member) == (offset), #member)
#define IS(constant, value) _Static_assert((constant) == (value), #constant)

AT(tn_header, opaque, 0);
IS(sizeof(tn_header), 8);

AT(tn_array, header, 0);
AT(tn_array, length, 8);
IS(sizeof(tn_array), 16);

AT(tn_error, status, 0);
AT(tn_error, message, 4);
IS(sizeof(tn_error), 512);

AT(tn_thread, alloc_top, 0);
AT(tn_thread, alloc_end, 8);
AT(tn_thread, tlab_start, 16);
AT(tn_thread, tlab_bytes, 24);
AT(tn_thread, cards, 32);
AT(tn_thread, compressed_base, 40);
AT(tn_thread, frame_top, 48);
AT(tn_thread, frame_end, 64);
AT(tn_thread, marking, 80);
AT(tn_thread, poll, 81);
AT(tn_thread, tracing, 82);
AT(tn_thread, type_bits, 88);
AT(tn_thread, pushed_end, 96);

AT(tn_type, header, 0);
AT(tn_type, size, 8);
AT(tn_type, tail_offset, 12);
AT(tn_type, element_size, 16);

AT(tn_stack_place, from_frame_pointer, 4);
AT(tn_stack_slot, base, 8);
AT(tn_stack_slot, kind, 16);
IS(sizeof(tn_stack_slot), 20);
AT(tn_call_site, frame_bytes, 8);
AT(tn_call_site, slots, 16);
AT(tn_call_site, slot_count, 24);
IS(sizeof(tn_call_site), 32);
AT(tn_anchor, return_address, 8);
AT(tn_anchor, stack_pointer, 16);
AT(tn_anchor, frame_record, 24);
IS(sizeof(tn_anchor), 32);
IS(TN_ANCHOR_MARK, 0xa9c40ba5e0f57ac8);

AT(tn_flag, size, 0);
AT(tn_flag, name, 8);
AT(tn_flag, help, 16);
AT(tn_flag, reason, 24);
AT(tn_flag, number, 32);
AT(tn_flag, signed_number, 40);
AT(tn_flag, real, 48);
AT(tn_flag, text, 56);
AT(tn_flag, type, 64);
AT(tn_flag, given, 68);
AT(tn_flag, has_effect, 69);

AT(tn_encoding, match_mask, 0);
AT(tn_encoding, match_bits, 8);
AT(tn_encoding, address_mask, 16);
AT(tn_encoding, reference_tags, 24);
AT(tn_encoding, tag_shift, 32);
AT(tn_encoding, tag_mask, 36);
IS(sizeof(tn_encoding), 40);

AT(tn_config, size, 0);
AT(tn_config, options, 8);
AT(tn_config, arguments, 16);
AT(tn_config, argument_count, 24);
AT(tn_config, encoding, 32);
AT(tn_config, frame_bytes, 72);
AT(tn_config, log, 80);
AT(tn_config, log_context, 88);
AT(tn_config, ignore_environment, 96);
AT(tn_config, conservative_stacks, 97);
AT(tn_config, compressed_references, 98);

AT(tn_stats, size, 0);
AT(tn_stats, collector, 8);
AT(tn_stats, used, 16);
AT(tn_stats, capacity, 24);
AT(tn_stats, max_capacity, 32);
AT(tn_stats, young_used, 40);
AT(tn_stats, young_capacity, 48);
AT(tn_stats, old_used, 56);
AT(tn_stats, old_capacity, 64);
AT(tn_stats, metaspace_used, 72);
AT(tn_stats, metaspace_committed, 80);
AT(tn_stats, external_bytes, 88);
AT(tn_stats, allocated_bytes, 96);
AT(tn_stats, promoted_bytes, 104);
AT(tn_stats, young_collections, 112);
AT(tn_stats, mixed_collections, 120);
AT(tn_stats, full_collections, 128);
AT(tn_stats, concurrent_cycles, 136);
AT(tn_stats, pauses, 144);
AT(tn_stats, pause_total_ns, 152);
AT(tn_stats, pause_max_ns, 160);
AT(tn_stats, loaders, 168);
AT(tn_stats, unloaded_loaders, 176);

AT(tn_event, size, 0);
AT(tn_event, kind, 8);
AT(tn_event, failed, 12);
AT(tn_event, starts_cycle, 13);
AT(tn_event, cause, 16);
AT(tn_event, start_ns, 24);
AT(tn_event, duration_ns, 32);
AT(tn_event, used_before, 40);
AT(tn_event, used_after, 48);
AT(tn_event, capacity, 56);
AT(tn_event, young_before, 64);
AT(tn_event, young_after, 72);
AT(tn_event, promoted_bytes, 80);
AT(tn_event, stopping_ns, 88);

AT(tn_frame_mark, top, 0);
IS(sizeof(tn_frame_mark), 16);

AT(tn_field, name, 0);
AT(tn_field, offset, 8);
AT(tn_field, kind, 16);
IS(sizeof(tn_field), 24);

AT(tn_type_spec, spec_size, 0);
AT(tn_type_spec, name, 8);
AT(tn_type_spec, size, 16);
AT(tn_type_spec, fields, 24);
AT(tn_type_spec, field_count, 32);
AT(tn_type_spec, element_size, 40);
AT(tn_type_spec, element_fields, 48);
AT(tn_type_spec, element_field_count, 56);
AT(tn_type_spec, loader, 64);
AT(tn_type_spec, user, 72);

IS(TN_POINTER, 0);
IS(TN_COMPRESSED, 1);
IS(TN_VALUE, 2);
IS(TN_INT8, 8);
IS(TN_INT16, 9);
IS(TN_INT32, 10);
IS(TN_INT64, 11);
IS(TN_FLOAT, 12);
IS(TN_DOUBLE, 13);

IS(TN_OK, 0);
IS(TN_ERROR_FLAGS, 1);
IS(TN_ERROR_HEAP_FULL, 2);
IS(TN_ERROR_OVERHEAD_LIMIT, 3);
IS(TN_ERROR_METASPACE_FULL, 4);
IS(TN_ERROR_EXTERNAL_FULL, 5);
IS(TN_ERROR_SYSTEM, 6);
IS(TN_ERROR_INVALID, 7);
IS(TN_ERROR_MISUSE, 8);
IS(TN_ERROR_WOULD_COLLECT, 9);

IS(TN_BOOL_FLAG, 0);
IS(TN_SIZE_FLAG, 1);
IS(TN_COUNT_FLAG, 2);
IS(TN_SIGNED_FLAG, 3);
IS(TN_REAL_FLAG, 4);
IS(TN_TEXT_FLAG, 5);

IS(TN_OPTION_UNKNOWN, 0);
IS(TN_OPTION_FLAG, 1);
IS(TN_OPTION_COLLECTOR, 2);

IS(TN_COLLECT_EXPLICIT, 0);
IS(TN_COLLECT_YOUNG, 1);
IS(TN_COLLECT_FULL, 2);
IS(TN_COLLECT_CONCURRENT, 3);
IS(TN_COLLECT_START_CYCLE, 4);

IS(TN_EVENT_YOUNG, 0);
IS(TN_EVENT_MIXED, 1);
IS(TN_EVENT_FULL, 2);
IS(TN_EVENT_INITIAL_MARK, 3);
IS(TN_EVENT_REMARK, 4);
IS(TN_EVENT_CLEANUP, 5);
IS(TN_EVENT_CONCURRENT_PHASE, 6);

IS(TN_SOFT, 0);
IS(TN_WEAK, 1);
IS(TN_FINAL, 2);
IS(TN_PHANTOM, 3);

IS(TN_CARD_SHIFT, 9);
IS(TN_CARD_DIRTY, 1);
