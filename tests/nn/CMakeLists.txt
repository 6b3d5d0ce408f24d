reel_add_test(nn DEPS reel::nn reel::optim)

# The case `name` of refused_models.cpp must fail to compile, with an error that matches `message`.
function(reel_add_refusal name message)
  string(TOUPPER ${name} case)
  add_test(NAME nn_refuses_${name}
    COMMAND "${CMAKE_CXX_COMPILER}" -std=c++20 -fsyntax-only -D${case}
            "-I$<JOIN:$<TARGET_PROPERTY:reel_nn,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
            "${CMAKE_CURRENT_SOURCE_DIR}/refused_models.cpp"
    COMMAND_EXPAND_LISTS)
  set_tests_properties(nn_refuses_${name} PROPERTIES
    ENVIRONMENT LC_ALL=C
    PASS_REGULAR_EXPRESSION "error: [^\n]*${message}")
endfunction()

reel_add_refusal(bare_tensor "a bare Tensor cannot be a member")
reel_add_refusal(raw_pointer "a pointer cannot be")
reel_add_refusal(smart_pointer "a pointer cannot be")
reel_add_refusal(reference "a reference cannot be a member")
reel_add_refusal(reference_with_default "a reference cannot be a member")
reel_add_refusal(c_array "a C array cannot be a member")
reel_add_refusal(base_class "cannot have a base class")
reel_add_refusal(inherited_fields "needs a `fields` function of its own")
reel_add_refusal(unknown_class "cannot look inside this type")
reel_add_refusal(map_of_layers "cannot look inside this type")
reel_add_refusal(const_layer "only settings can be const")
reel_add_refusal(too_many_members "at most 64")
reel_add_refusal(capturing_lambda "could hide parameters")
reel_add_refusal(layer_of_two_arguments "must take one Tensor")
reel_add_refusal(copied_model "deleted")
