#include "object/encoding.h"

#include "base/check.h"

/* The bits that an object's address can have. */
#define ADDRESS_BITS UINT64_C(0x0000fffffffffff8)
#define NAN_BOX_BITS UINT64_C(0xfff8000000000000)

tn_encoding tn_encoding_low_tags(uint8_t reference_tags) {
    return (tn_encoding){
        .address_mask = ~UINT64_C(7), .reference_tags = reference_tags, .tag_mask = 7};
}

tn_encoding tn_encoding_nan_boxing(uint8_t reference_tags) {
    return (tn_encoding){NAN_BOX_BITS, NAN_BOX_BITS, ADDRESS_BITS, reference_tags, 48, 7};
}

bool tn_encoding_resolve(tn_encoding *encoding, tn_error *error) {
    if (!(encoding->match_mask | encoding->match_bits | encoding->address_mask |
          encoding->reference_tags | encoding->tag_shift | encoding->tag_mask))
        *encoding = tn_encoding_low_tags(1);
    const char *fault = NULL;
    if (encoding->tag_shift > 63 || encoding->tag_mask > 63)
        fault = "tag_shift and tag_mask must be at most 63";
    else if ((encoding->address_mask & ADDRESS_BITS) != ADDRESS_BITS || encoding->address_mask & 7)
        fault = "address_mask must have bits 3 to 47, and not the three below them";
    else if ((encoding->match_mask | (uint64_t)encoding->tag_mask << encoding->tag_shift) &
             encoding->address_mask)
        fault = "the bits that say what is a reference overlap address_mask";
    else if (encoding->match_bits & ~encoding->match_mask)
        fault = "match_bits has bits outside match_mask";
    return !fault || tn_fail(error, TN_ERROR_FLAGS, "tn_config.encoding: %s", fault);
}
