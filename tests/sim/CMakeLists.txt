add_subdirectory(model)

weft_test(sim_test proof weft_sim)
