load tare-checks/plugin.so
all: ; @echo $(expand $(STATE))
