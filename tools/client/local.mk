libtools_a_SOURCES += \
	tools/client/agent_socket.c tools/client/agent_socket.h \
	tools/client/find_port.c tools/client/find_port.h \
	tools/client/plugstack.c tools/client/plugstack.h
