/* The questions that the server puts to event handlers while a group is being made. */
#ifndef CLIENT_API_GROUP_QUESTION_H
#define CLIENT_API_GROUP_QUESTION_H

/* From now on each is answered. */
void group_questions_listen(void);

#endif
